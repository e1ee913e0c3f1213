import { Moon, Sun } from "lucide-react";
import { type ReactNode, useLayoutEffect, useState } from "react";

const KEY = "delta-lineage-theme";

/** The system's choice holds until a person makes their own. */
export function ThemeSwitch(): ReactNode {
  const [chosen, setChosen] = useState(stored);
  useLayoutEffect(() => {
    if (chosen) document.documentElement.dataset["theme"] = chosen;
  }, [chosen]);
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const other = isDark ? "light" : "dark";
  const label = `Switch to the ${other} theme`;
  return (
    <button
      type="button"
      className="button quiet"
      aria-label={label}
      title={label}
      onClick={() => setChosen(stored(other) ?? other)}
    >
      {isDark ? <Sun aria-hidden /> : <Moon aria-hidden />}
    </button>
  );
}

/** Null too where the browser keeps nothing. */
function stored(theme?: string): string | null {
  try {
    if (theme) localStorage.setItem(KEY, theme);
    return localStorage.getItem(KEY);
  } catch {
    return null;
  }
}
