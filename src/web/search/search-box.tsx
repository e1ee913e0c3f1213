import { LoaderCircle, Search } from "lucide-react";
import { type KeyboardEvent, type ReactNode, type RefObject, useEffect, useRef, useState } from "react";
import type { Page } from "../../core/paging.js";
import type { SearchRow } from "../../questions/search/types.js";
import { go } from "../address.js";
import { Caveats, Sentence } from "../parts/states.js";
import { useAnswer } from "../requests.js";
import { addressOfMatch, Match, summaryOf } from "./match.js";
import "./search.css";

const SHOWN = 12;
const PAUSE_MS = 80;

export function SearchBox(): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [isFocused, setFocused] = useState(false);
  const [active, setActive] = useState(0);
  const [isEntered, setEntered] = useState(false);
  const typed = text.trim();
  const q = usePaused(typed);
  const asked = useAnswer<Page<SearchRow>>("api/v1/search", q ? { q, limit: SHOWN } : null, { keep: true });
  const isAnswered = q === typed && !asked.isPlaceholderData && !asked.isPending;
  const answer = typed && q ? asked.data : undefined;
  const rows = answer?.rows ?? [];
  const current = Math.min(active, rows.length - 1);
  const isOpen = isFocused && rows.length > 0;
  useShortcut(input);
  // The first search of a large lake builds its index, and this starts that while the person types.
  useAnswer("api/v1/search", isFocused ? { q: "a", limit: 1 } : null);

  const type = (value: string): void => {
    setText(value);
    setActive(0);
    setEntered(false);
  };
  const leave = (): void => {
    type("");
    document.querySelector("main")?.focus();
  };
  const open = (row: SearchRow): void => {
    go(addressOfMatch(row));
    leave();
  };
  // Enter takes a row of the answer to what was typed, and never one of the answer before.
  useEffect(() => {
    if (!isEntered || !isAnswered) return;
    setEntered(false);
    const row = rows[current];
    if (row) open(row);
  });
  useEffect(() => {
    if (isOpen) document.getElementById(`match-${current}`)?.scrollIntoView({ block: "nearest" });
  }, [isOpen, current]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.nativeEvent.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step !== undefined) setActive(rows.length > 0 ? (current + step + rows.length) % rows.length : 0);
    else if (event.key === "Enter") setEntered(typed !== "");
    else if (event.key === "Escape") (text === "" ? leave : type)("");
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <div className="search" role="search">
      {typed && !isAnswered ? <LoaderCircle className="spinning" aria-hidden /> : <Search aria-hidden />}
      <input
        ref={input}
        role="combobox"
        aria-label="Search"
        aria-keyshortcuts="/ Control+K Meta+K"
        aria-autocomplete="list"
        aria-expanded={isOpen}
        aria-controls={isOpen ? "matches" : undefined}
        aria-activedescendant={isOpen ? `match-${current}` : undefined}
        placeholder="Search tables, columns, jobs, users"
        autoComplete="off"
        spellCheck={false}
        maxLength={500}
        value={text}
        onChange={(event) => type(event.target.value)}
        onKeyDown={onKeyDown}
        onFocus={() => setFocused(true)}
        onBlur={() => {
          setFocused(false);
          setEntered(false);
        }}
      />
      {!isFocused && <kbd aria-hidden>/</kbd>}
      {/* A press in the list must leave the focus in the box. */}
      <div className="search-panel" hidden={!isFocused} onMouseDown={(event) => event.preventDefault()}>
        {isOpen && (
          <div id="matches" role="listbox" aria-label="Matches" aria-busy={!isAnswered}>
            {rows.map((row, at) => (
              <div
                key={at}
                id={`match-${at}`}
                role="option"
                aria-selected={at === current}
                onMouseMove={() => setActive(at)}
                onClick={() => open(row)}
              >
                <Match row={row} text={q} />
              </div>
            ))}
          </div>
        )}
        <footer>
          <p role="status">
            <Sentence
              text={typed && asked.error ? `${asked.error.message} ${asked.error.hint}` : summaryOf(typed, answer)}
            />
          </p>
          {isOpen && (
            <p className="search-keys" aria-hidden>
              <kbd>↑</kbd> <kbd>↓</kbd> choose <kbd>Enter</kbd> open <kbd>Esc</kbd> close
            </p>
          )}
          <Caveats caveats={answer?.caveats ?? []} />
        </footer>
      </div>
    </div>
  );
}

/** The text, once typing pauses. */
function usePaused(text: string): string {
  const [paused, setPaused] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setPaused(text), text ? PAUSE_MS : 0);
    return () => clearTimeout(timer);
  }, [text]);
  return paused;
}

function useShortcut(input: RefObject<HTMLInputElement | null>): void {
  useEffect(() => {
    const onKeyDown = (event: globalThis.KeyboardEvent): void => {
      const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
      const isHeld = event.ctrlKey || event.metaKey;
      if (isHeld ? event.key.toLowerCase() !== "k" : event.key !== "/" || isTyping) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [input]);
}
