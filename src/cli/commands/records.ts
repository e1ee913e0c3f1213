import type { Command } from "commander";

export function addRecordCommands(_imports: Command, _program: Command): void {}
