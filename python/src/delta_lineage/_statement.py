"""Finds what a Spark SQL statement writes, without a parser: Spark Connect's client has none."""

from __future__ import annotations

import re
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""
      --[^\n]* | /\*                          # comments
    | [rR]'[^']*' | [rR]"[^"]*"               # raw strings
    | '(?:\\.|[^'\\])*' | "(?:\\.|[^"\\])*"
    | `(?:``|[^`])*`
    | \$\{[^}]*\}                             # a variable that Spark substitutes
    | \w+ | \S
    """,
    re.DOTALL | re.VERBOSE,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")

# The words before the name of the table that is written.
_ROW_WRITES = r"INSERT (?:WITH SCHEMA EVOLUTION )?(?:INTO|OVERWRITE)(?: TABLE)?|MERGE (?:WITH SCHEMA EVOLUTION )?INTO"
_ROW_EDITS = r"UPDATE|DELETE FROM"
_CREATIONS = r"CREATE (?:EXTERNAL )?TABLE(?: IF NOT EXISTS)?|(?:CREATE OR )?REPLACE TABLE"
_OTHERS = r"(?:ALTER|TRUNCATE|REORG|COMMENT ON) TABLE|RESTORE(?: TABLE)?|OPTIMIZE|VACUUM|COPY INTO|CONVERT TO DELTA"
_FIRST = re.compile(rf"({_ROW_WRITES}|{_ROW_EDITS}|{_CREATIONS}|{_OTHERS}) ")
_AFTER_QUERY = re.compile(rf"({_ROW_WRITES}|{_ROW_EDITS}) ")
_LONGEST_OPENING = 7


@dataclass(frozen=True)
class Write:
    verb: str
    # As written, with its quotes. None if it is computed, or if there are several.
    target: str | None
    location: str | None
    # The statement may make the table, so what the catalog holds now says little.
    creates: bool
    has_query: bool


def tokens(text: str) -> list[str]:
    found, position = [], 0
    while match := _TOKEN.search(text, position):
        position = match.end()
        if match[0] == "/*":
            position = _comment_end(text, position)
        elif not match[0].startswith("--"):
            found.append(match[0])
    return found


def unquote(token: str) -> str:
    return token[1:-1].replace("``", "`") if token.startswith("`") else token


def name_parts(name: str) -> list[str]:
    return [unquote(token) for token in tokens(name) if token != "."]


def runs_other_statements(text: str) -> bool:
    return [token.upper() for token in tokens(text)[:1]] in (["BEGIN"], ["EXECUTE"], ["CALL"])


def find_write(text: str) -> Write | None:
    everything = tokens(text)
    words = _outside_brackets(everything)
    upper = [word.upper() for word in words]
    if upper[:1] in (["WITH"], ["FROM"]):
        # UPDATE may name a column, so it counts only where a WITH clause has just ended.
        pattern, starts = (
            _AFTER_QUERY,
            [at for at, word in enumerate(upper) if word != "UPDATE" or upper[at - 1] == "("],
        )
    else:
        pattern, starts = _FIRST, [0]
    openings = [(at, m[1]) for at in starts if (m := pattern.match(" ".join(upper[at : at + _LONGEST_OPENING]) + " "))]
    if not openings:
        return None
    start, opening = openings[0]
    rest = words[start + len(opening.split()) :]
    verb = upper[start]
    if verb == "INSERT" and re.match(r"(LOCAL )?DIRECTORY ('|\"|USING)", " ".join(rest[:3]).upper()):
        return None
    creates = verb in ("CREATE", "REPLACE")
    return Write(
        verb=verb,
        target=_name(rest) if sum(words.startswith("INSERT") for _, words in openings) < 2 else None,
        location=_location(rest) if creates else None,
        creates=creates or verb == "CONVERT",
        has_query=verb in ("INSERT", "MERGE") or (creates and _has_query(rest)),
    )


def _comment_end(text: str, position: int) -> int:
    """Spark's comments nest."""
    depth = 1
    for edge in _COMMENT_EDGE.finditer(text, position):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    return len(text)


def _outside_brackets(all_tokens: list[str]) -> list[str]:
    """Each bracketed part shrinks to its opening bracket."""
    outside, depth = [], 0
    for token in all_tokens:
        if depth == 0:
            outside.append(token)
        depth += (token == "(") - (token == ")")
    return outside


def _name(words: list[str]) -> str | None:
    if words and words[0][0] in "'\"":
        return f"delta.`{words[0][1:-1]}`"
    end = 1
    while words[end : end + 1] == ["."]:
        end += 2
    name = "".join(words[:end])
    computed = "${" in "".join(words[: end + 1]) or name.upper() == "IDENTIFIER"
    return None if computed or not name else name


def _location(words: list[str]) -> str | None:
    for word, value in zip(words, words[1:]):
        if word.upper() == "AS":
            break
        if word.upper() == "LOCATION" and value[0] in "'\"" and "${" not in value:
            return value[1:-1]
    return None


def _has_query(words: list[str]) -> bool:
    upper = [word.upper() for word in words]
    return "CLONE" not in upper and ("AS" in upper or "SELECT" in upper)
