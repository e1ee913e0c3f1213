import type { Command } from "commander";

export function addCatalogCommands(_imports: Command): void {}
