import type { Command } from "commander";
import { sealText, totalsOf, totalsText } from "../../export/seal/words.js";
import { type CommonOptions, defineCommand, registryOf } from "../command.js";
import { paragraph } from "../output/layout.js";
import { print, toStandardOutput } from "../output/print.js";

export function addCommands(program: Command): void {
  defineCommand(
    program,
    "seal",
    "write a file of hashes that later shows whether the registry was edited",
    "seal --output 2024-01.seal.json",
  )
    .requiredOption("-o, --output <file>", "where to write the seal, or - for standard output")
    .action(async ({ output, ...flags }: CommonOptions & { output: string }) => {
      const seal = await registryOf(flags).seal({ output: output === "-" ? undefined : output });
      if (output === "-") return toStandardOutput(sealText(seal));
      const totals = totalsOf(seal);
      print(flags.format, {
        rows: [{ file: output, sealed_at: seal.sealed_at, sha256: seal.sha256, ...totals }],
        lines: () =>
          [
            `Sealed ${totalsText(totals)}.`,
            `Seal ${seal.sha256}`,
            `Keep ${output} where those who can write the registry cannot change it.`,
          ].flatMap((sentence) => paragraph(sentence)),
      });
    });
}
