import type { Command } from "commander";

export function addExportCommands(_exports: Command, _program: Command): void {}
