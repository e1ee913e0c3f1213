/** How every command shows its help, and tells of wrong usage. */
import { type Argument, Command, Help, type HelpContext, type Option } from "commander";
import { DeltaLineageError } from "../core/errors.js";
import { oneOf } from "../core/words.js";

export const COMMON_OPTIONS = "Common options:";

export class ProductCommand extends Command {
  override createCommand(name?: string): Command {
    return new ProductCommand(name);
  }

  override createHelp(): Help {
    return Object.assign(new ProductHelp(), this.configureHelp());
  }

  /** Commander's own complaints come here, and leave as every other error does: one line, with a cause and a fix. */
  override error(message: string, { code = "" }: { code?: string } = {}): never {
    const text = message.replace(/^error: /, "").replace(/\n\((Did you mean [^\n]*)\)$/, ". $1");
    const cause = text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
    throw new DeltaLineageError("usage", cause, this.fixFor(code));
  }

  /** Commander answers a missing subcommand, and `help` for an unknown one, with the help alone. */
  override help(context?: HelpContext | ((text: string) => string)): never {
    if (typeof context !== "object" || !context.error) return super.help();
    const [, unknown] = this.args;
    if (unknown !== undefined) return this.error(`unknown command '${unknown}'`, { code: "commander.unknownCommand" });
    process.stderr.write(`${this.helpInformation(context)}\n`);
    throw new DeltaLineageError("usage", `\`${pathOf(this)}\` needs a command.`, "Give one of those above.");
  }

  private fixFor(code: string): string {
    const [path, names] = [pathOf(this), this.commands.map((command) => command.name())];
    const isGroup = names.length > 0 && this.options.every(({ long }) => long !== "--db");
    if (isGroup && code === "commander.unknownOption")
      return `Options go after the command's name: \`${path} COMMAND --help\` lists them.`;
    if (names.length > 0 && ["commander.unknownCommand", "commander.excessArguments"].includes(code))
      return this.parent
        ? `Its commands are ${oneOf(names, names.length).replace(" or ", " and ")}.`
        : `\`${path} --help\` lists the commands.`;
    if (code === "commander.missingArgument") return `Write \`${path} ${this.usage()}\`.`;
    if (code === "commander.excessArguments") return this.fixForExcess(path);
    return `See \`${path} --help\`.`;
  }

  private fixForExcess(path: string): string {
    const [table, version = ""] = this.args;
    const [first, ...others] = this.registeredArguments;
    // `who` takes a version as a word of its own, so people try that everywhere.
    if (others.length === 0 && first?.description.includes("TABLE@v2") && /^v\d+(?:\.\.v?\d+)?$/i.test(version))
      return `Join the version to its table: ${table}@${version}.`;
    return `Write \`${path} ${this.usage()}\`${first ? ", with quotes around an argument that has spaces" : ""}.`;
  }
}

class ProductHelp extends Help {
  override subcommandTerm(command: Command): string {
    return command.name();
  }

  /** `help COMMAND` works, but needs no line of its own in every list. */
  override visibleCommands(command: Command): Command[] {
    return [...command.commands];
  }

  /** Choices and defaults read as those in our own descriptions do. */
  override optionDescription({ description, argChoices, defaultValue, mandatory }: Option): string {
    const [, text = description, note] = /^(.*) \((default: .*)\)$/.exec(description) ?? [];
    const ending = mandatory ? "required" : typeof defaultValue === "string" ? `default: ${defaultValue}` : note;
    return `${text}${argChoices ? `: ${oneOf(argChoices, argChoices.length)}` : ""}${ending ? ` (${ending})` : ""}`;
  }

  override argumentDescription({ description, defaultValue }: Argument): string {
    return typeof defaultValue === "string" ? `${description} (default: ${defaultValue})` : description;
  }

  /** A command's own options come first. */
  override groupItems<Item extends Command | Option>(
    all: Item[],
    visible: Item[],
    groupOf: (item: Item) => string,
  ): Map<string, Item[]> {
    const groups = [...super.groupItems(all, visible, groupOf)];
    return new Map(groups.sort(([a], [b]) => Number(a === COMMON_OPTIONS) - Number(b === COMMON_OPTIONS)));
  }
}

function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}
