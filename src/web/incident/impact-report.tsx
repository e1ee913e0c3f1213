import type { ReactNode } from "react";
import { typeText } from "../../core/object-types.js";
import { visible } from "../../core/visible.js";
import { counted } from "../../core/words.js";
import { type Impact, IMPACT_LEVELS } from "../../questions/impact/types.js";
import { describeRisk, describeUnknown, EFFECT_WORDS, levelText } from "../../questions/impact/words.js";
import { useParameters } from "../address.js";
import { Card } from "../parts/frame.js";
import { List } from "../parts/list.js";
import { LostPlace, Pager } from "../parts/pager.js";
import { Caveats } from "../parts/states.js";
import { Badge } from "../parts/values.js";
import { Evidence, ObjectLink, Owner, Path, reasonColumn } from "./cells.js";
import { Tallies, usePlace } from "./fields.js";
import "./incident.css";

const SIZE = 50;
const EFFECT_TONES = { breaks: "danger", "other-data": "warning", possible: "plain" } as const;
const CHANGES: Readonly<Record<Impact["change"], string>> = {
  "add-column": "adding a column to",
  "drop-column": "dropping",
  "alter-column": "changing the type of",
  "rename-column": "renaming",
  "drop-table": "dropping",
  "truncate-table": "emptying",
};
const LEVEL_TONES = { none: "plain", low: "plain", medium: "warning", high: "danger", critical: "danger" } as const;

/** Shows a whole report and asks nothing, so a stored one will do. The address holds its `effect` and its page. */
export function ImpactReport({ impact }: { impact: Impact }): ReactNode {
  const { table_name, change, column, level, rows, risks, caveats } = impact;
  const search = useParameters();
  const effects = Object.keys(EFFECT_WORDS);
  const effect = effects.find((each) => each === search.get("effect"));
  const shown = rows
    .filter((row) => !effect || row.effect === effect)
    .sort((a, b) => effects.indexOf(a.effect) - effects.indexOf(b.effect));
  const place = usePlace(
    shown.map((row) => `${row.type}:${row.name}`),
    SIZE,
  );
  const choices = Object.entries(EFFECT_WORDS).map(([value, words]) => ({
    value,
    words,
    count: rows.filter((row) => row.effect === value).length,
  }));
  return (
    <>
      <div
        className={`verdict ${impact.unknown_readers && LEVEL_TONES[level] === "plain" ? "warning" : LEVEL_TONES[level]}`}
      >
        <span className="impact-level" aria-hidden>
          {[1, 2, 3, 4].map((step) => (
            <i
              key={step}
              className={step <= IMPACT_LEVELS.indexOf(level) ? "filled" : ""}
              style={{ height: 4 + step * 4 }}
            />
          ))}
        </span>
        <p role="status" aria-label="Verdict">
          <strong>{levelText(impact) === "none" ? "No known impact" : `The impact is ${levelText(impact)}`}:</strong>{" "}
          {CHANGES[change]}{" "}
          <span className="name">
            {visible(column === null || change === "add-column" ? table_name : `${table_name}.${column}`)}
          </span>{" "}
          {rows.length === 0 ? "hits no reader that is on record" : `affects ${counted(rows.length, "object")}`}
          {describeUnknown(impact)}.
        </p>
      </div>
      {risks.length > 0 && (
        <ul className="risks" aria-label="Risks">
          {risks.map((risk) => (
            <li key={risk.kind}>{visible(describeRisk(risk))}</li>
          ))}
        </ul>
      )}
      {rows.length > 0 && (
        <Card title="Who is hit" aside={<Tallies label="Show only" parameter="effect" choices={choices} />}>
          <LostPlace place={place} />
          <List
            label="Who is hit"
            rows={shown.slice(place.offset, place.offset + SIZE)}
            columns={[
              {
                title: "Effect",
                cell: (row) => <Badge tone={EFFECT_TONES[row.effect]}>{EFFECT_WORDS[row.effect]}</Badge>,
              },
              { title: "Name", cell: (row) => <ObjectLink {...row} /> },
              { title: "Type", cell: (row) => typeText(row.type, row.table_id) },
              { title: "Owner", cell: (row) => <Owner owner={row.owner} /> },
              { title: "Path", cell: (row) => <Path path={row.path} /> },
              { title: "Evidence", cell: (row) => <Evidence {...row} /> },
              ...reasonColumn(rows),
            ]}
          />
          <Pager total={shown.length} size={SIZE} place={place} />
        </Card>
      )}
      <Caveats caveats={caveats} />
    </>
  );
}
