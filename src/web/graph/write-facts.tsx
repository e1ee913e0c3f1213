import type { ReactNode } from "react";
import { counted } from "../../core/words.js";
import type { SceneNode, ToldWrite } from "../../questions/scene/types.js";
import { Offers } from "../parts/command.js";
import { CertaintyBadge, Facts, Sql, Time, Unknown } from "../parts/values.js";
import { commandLine, commandName, type NamedTable, type Offer, versionOffers } from "../parts/commands.js";
import { User, Writer } from "../table/commit-parts.js";
import { certaintyText, evidenceText } from "./evidence.js";
import { change } from "./view.js";
import { type Ends, Pair } from "./write-list.js";

interface WriteFactsProps extends Ends {
  readonly write: ToldWrite;
  /** What limits the edge's list of writes, as words to follow "The newest write". */
  readonly among: string;
}

function headingOf({ is_definition, time, newer }: ToldWrite, among: string): string {
  if (is_definition) return "The definition";
  return time === null ? "A write of unknown time" : newer === 0 ? `The newest write${among}` : "An earlier write";
}

export function WriteFacts({ write, among, ...ends }: WriteFactsProps): ReactNode {
  const { application, job_id, run_id, is_definition, place, newer } = write;
  const ofWrite = (value: ReactNode): ReactNode => (is_definition ? (value ?? undefined) : value);
  const job = job_id && <Writer kind="job" name={job_id} />;
  // An application's name and id are the commit's job and run, unless the commit names its own.
  const isJob = application !== null && application.name === job_id;
  return (
    <section>
      <div className="write-head">
        <h3>{headingOf(write, among)}</h3>
        {place > 0 && newer > 0 && write.time !== null && (
          <button type="button" className="write-choice" onClick={() => change({ write: null })}>
            {counted(newer, "newer write")}: show the newest
          </button>
        )}
      </div>
      <Facts
        facts={[
          ["Versions", is_definition ? undefined : <Pair key="pair" write={write} {...ends} />],
          ["Evidence", evidenceText(write)],
          [
            "Certainty",
            <span key="certainty">
              <CertaintyBadge certainty={write.certainty} /> {certaintyText(write)}
            </span>,
          ],
          ["When", ofWrite(write.time && <Time key="time" at={write.time} seconds />)],
          ["Operation", write.operation ?? undefined],
          ["Job", isJob ? undefined : ofWrite(job)],
          ["Run", run_id === application?.id ? undefined : (run_id ?? undefined)],
          [
            "Application",
            application ? (
              <div key="application">
                {(isJob ? job : application.name) ?? <Unknown>no name on record</Unknown>}
                <div className="name">{application.id ?? <Unknown>no id on record</Unknown>}</div>
              </div>
            ) : undefined,
          ],
          ["User", ofWrite(write.user_name && <User user_name={write.user_name} user_source={write.user_source} />)],
          ["From", write.origin === null ? undefined : <span className="name muted">{write.origin}</span>],
          ["SQL", write.sql === null ? <Unknown key="sql">not on record</Unknown> : undefined],
        ]}
      />
      {write.sql !== null && <Sql text={write.sql} />}
    </section>
  );
}

const named = ({ id, name, status }: SceneNode): NamedTable => ({ table_id: id, table_name: name, status });

/** The server reads no data file, so these are for a terminal. */
export function WriteRows({ write, source, target }: Ends & { write: ToldWrite }): ReactNode {
  const { source_version: read, target_version: written } = write;
  const offers: Offer[] =
    target.id === null || written === null ? [] : versionOffers(named(target), written, write.version_before);
  if (source.id !== null && read !== null)
    offers.push([
      `Who wrote the source's rows, up to v${read}. Put your condition in place of \`true\`.`,
      commandLine("rows", [commandName(named(source))], { where: "true", to: `v${read}` }),
    ]);
  if (offers.length === 0) return null;
  return (
    <section>
      <h3>See the rows, in a terminal</h3>
      <Offers offers={offers} />
    </section>
  );
}
