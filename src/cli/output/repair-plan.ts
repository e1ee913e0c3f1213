/** A taint's repair plan, for a terminal and as a script. */
import { visible } from "../../core/visible.js";
import type { RepairStep, Taint } from "../../questions/taint/types.js";
import {
  AFTER_REPAIRING,
  BEFORE_REPAIRING,
  describeLastClean,
  describeMethod,
  doubtsOf,
  NONE_STILL_AFFECTED,
  restoreCosts,
} from "../../questions/taint/words.js";
import { paragraph } from "./layout.js";
import { screenWidth } from "./text.js";

const COSTS_SHOWN = 10;
export const SCRIPT_WIDTH = 110;

function heading({ table_name, owner }: RepairStep, index: number): string {
  return `${index + 1}. ${table_name}${owner === null ? "" : ` (owner: ${owner})`}`;
}

/** Later lines hang under the first. */
function indented(text: string, mark: string, width: number): string[] {
  return paragraph(text, width - mark.length).map((line, at) => (at === 0 ? mark : " ".repeat(mark.length)) + line);
}

/** What a RESTORE costs comes before the word that it is possible. */
function summaryLines(step: RepairStep, width: number, most: number): string[] {
  return [
    ...step.warnings.flatMap((warning) => indented(`Warning: ${warning}`, "   ", width)),
    ...restoreCosts(step).flatMap(([label, lines]) => [
      `   ${label}:`,
      ...lines.slice(0, most).flatMap((line) => indented(line, "     ", width)),
      ...(lines.length > most ? [`     and ${lines.length - most} more, which --format sql lists`] : []),
    ]),
    ...indented(`Last clean: ${describeLastClean(step)}.`, "   ", width),
    ...indented(describeMethod(step), "   ", width),
  ];
}

export function planLines(plan: readonly RepairStep[]): string[] {
  if (plan.length === 0) return paragraph(NONE_STILL_AFFECTED);
  const width = screenWidth();
  return [
    "Repair plan, sources first. --format sql prints it as a script.",
    ...plan.flatMap((step, index) => [
      "",
      ...paragraph(heading(step, index)),
      ...summaryLines(step, width, COSTS_SHOWN),
      ...step.actions.flatMap(({ text }) => indented(text, "   - ", width)),
    ]),
  ];
}

/** A comment holds users' text, so nothing in it may end the line, continue it, or be taken for a variable. */
export function comment(line: string): string {
  return `-- ${visible(line)
    .replaceAll("${", "$ {")
    .replace(/[\\;]$/, "$& .")}`.trimEnd();
}

export function scriptLines({ rows, plan, caveats }: Taint): string[] {
  const prose = (text: string): string[] => paragraph(text, SCRIPT_WIDTH).map(comment);
  const notes = caveats.flatMap((caveat) => prose(`Note: ${caveat}`));
  if (plan.length === 0) return [...prose(NONE_STILL_AFFECTED), ...notes];
  const doubts = doubtsOf(rows);
  return [
    ...prose(
      "Repair plan in Spark SQL, sources first. Go one action at a time. Do each TO DO yourself before you run the statements after it.",
    ),
    ...prose(BEFORE_REPAIRING),
    ...notes,
    ...plan.flatMap((step, index) => {
      const isHeld = step.warnings.length > 0;
      const doubt = doubts.get(step.table_id);
      return [
        "",
        ...prose(heading(step, index)),
        ...(doubt ? indented(doubt, "   ", SCRIPT_WIDTH).map(comment) : []),
        ...summaryLines(step, SCRIPT_WIDTH, Number.POSITIVE_INFINITY).map(comment),
        ...(isHeld ? prose("Because of the warning, this table's statements are commented out.") : []),
        ...step.actions.flatMap(({ text, sql }) =>
          sql === null ? ["", ...prose(`TO DO: ${text}`)] : ["", ...prose(text), isHeld ? `-- ${sql}` : sql],
        ),
      ];
    }),
    "",
    ...prose(AFTER_REPAIRING),
  ];
}
