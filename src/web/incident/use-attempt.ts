import { useRef, useState } from "react";
import type { CheckedIncident, IncidentFault, IncidentFields } from "../../questions/overview/types.js";
import { go, searchOf } from "../address.js";
import { request, RequestFailure } from "../requests.js";

interface Attempt {
  /** Null until something is tried. */
  readonly faults: readonly IncidentFault[] | null;
  readonly attempt: (fields: IncidentFields, address: string) => Promise<void>;
}

/** Goes to an incident's address only once the server has taken its values, so that a bad one costs no report. */
export function useAttempt(): Attempt {
  const [faults, setFaults] = useState<readonly IncidentFault[] | null>(null);
  const newest = useRef(0);
  const attempt = async (fields: IncidentFields, address: string): Promise<void> => {
    const turn = ++newest.current;
    const from = location.href;
    const found = await request<CheckedIncident>(`page/incident${searchOf({ ...fields })}`).then(
      (checked) => checked.faults,
      (error: unknown): IncidentFault[] => {
        if (!(error instanceof RequestFailure)) throw error;
        return [{ field: "version", value: "", text: `${error.message} ${error.hint}` }];
      },
    );
    // The user may have moved on while the server was asked.
    if (turn !== newest.current || from !== location.href) return;
    setFaults(found);
    if (found.length === 0) go(address);
  };
  return { faults, attempt };
}
