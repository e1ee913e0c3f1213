import type { Command } from "commander";

export function addRepositoryCommands(_imports: Command): void {}
