import { Check, Copy } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Sentence } from "./states.js";
import type { Offer } from "./commands.js";

export function Command({ text }: { text: string }): ReactNode {
  const [copied, setCopied] = useState<string | null>(null);
  const shown = useRef<HTMLPreElement>(null);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(text);
    } catch {
      // Over plain HTTP there is no clipboard, so it is left selected for Ctrl+C.
      if (shown.current) getSelection()?.selectAllChildren(shown.current);
    }
  };
  return (
    <div className="command">
      <pre ref={shown} className="sql" role="group" aria-label="Command" tabIndex={0}>
        {text}
      </pre>
      <button type="button" className="button" aria-live="polite" onClick={() => void copy()}>
        {copied === text ? <Check aria-hidden /> : <Copy aria-hidden />} {copied === text ? "Copied" : "Copy command"}
      </button>
    </div>
  );
}

export function RowCommands({ offers }: { offers: readonly Offer[] }): ReactNode {
  if (offers.length === 0) return null;
  return (
    <details className="row-commands">
      <summary>See the rows, in a terminal</summary>
      <p className="muted small">
        The explorer never reads data files. Run this where the registry and the lake can be read.
      </p>
      <Offers offers={offers} />
    </details>
  );
}

export function Offers({ offers }: { offers: readonly Offer[] }): ReactNode {
  return offers.map(([what, command]) => (
    <div key={what} className="offer">
      <p>
        <Sentence text={what} />
      </p>
      <Command text={command} />
    </div>
  ));
}
