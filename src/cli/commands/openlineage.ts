import type { Command } from "commander";

export function addOpenLineageCommands(_imports: Command, _exports: Command): void {}
