import type { Command } from "commander";

export function addPruneCommand(_program: Command): void {}
