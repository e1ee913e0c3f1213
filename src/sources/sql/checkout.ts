/** Names files so that another checkout of their repository gives the same names, and another repository does not. */
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { commonFolder } from "../../core/location.js";

export interface Checkout {
  /** The path as it was given. */
  readonly path: string;
  /** What the topics of all files under it start with. Null for a file. */
  readonly prefix: string | null;
  topicOf(file: string): string;
  /** The file's path in its repository. */
  labelOf(file: string): string;
}

const MOST_CLONES = 8;

/** The paths must exist. */
export function checkoutsOf(paths: readonly string[], name: string | undefined): Checkout[] {
  const places = paths.map((path) => {
    const isFolder = path !== "-" && statSync(path).isDirectory();
    const given = isFolder ? resolve(path) : dirname(resolve(path));
    return { path, isFolder, given, folder: realpathSync(given) };
  });
  const shared = places.map(({ folder }) => slashed(folder)).reduce(commonFolder, slashed(places[0]?.folder ?? ""));
  return places.map(({ path, isFolder, given, folder }) => {
    const repository = repositoryOf(folder);
    const root = repository ?? (name ? shared : null);
    const scope = name || (repository ? identityOf(repository) : "");
    const inRoot = (file: string): string => {
      const real = join(folder, relative(given, resolve(file)));
      return slashed(root === null ? real : relative(root, real));
    };
    // A repository with no remote is known by its location, as it was before `git init`.
    const topicOf = (file: string): string => `${scope}${isAbsolute(scope) ? "/" : scope && ":"}${inRoot(file)}`;
    return {
      path,
      prefix: isFolder ? topicOf(path).replace(/(?<![:/])$/, "/") : null,
      topicOf,
      labelOf: (file) => (root === null ? basename(file) : inRoot(file)),
    };
  });
}

function slashed(path: string): string {
  return path.replaceAll(sep, "/");
}

function repositoryOf(folder: string): string | null {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? null : repositoryOf(dirname(folder));
}

/** The remote, because a shallow clone lacks the first commit. It is read without git, which a container may not have. */
function identityOf(root: string, clones = 0): string {
  const link = /^gitdir: (.+)/.exec(textOf(join(root, ".git")))?.[1];
  const own = resolve(root, link?.trim() ?? ".git");
  const common = resolve(own, textOf(join(own, "commondir")).trim());
  const config = textOf(join(common, "config"));
  const remotes = [...config.matchAll(/^\s*\[remote "([^"]*)"\][^[]*?^\s*url\s*=\s*"?([^"\r\n]+)/gm)];
  const url = (remotes.find(([, remote]) => remote === "origin") ?? remotes[0])?.[2]?.trim();
  if (url === undefined) return slashed(basename(common) === ".git" ? dirname(common) : root);
  // https://token@host/team/repo.git, ssh://git@host:22/team/repo and git@host:team/repo are one repository.
  const [, host, path] =
    /^(?!file:)[a-z+]+:\/\/(?:.*@)?([^/:]+)(?::\d*)?\/([^?#]*)/i.exec(url) ??
    /^(?!file:)(?:[^/]*@)?([^/:]{2,}):\/?(.*)/i.exec(url) ??
    [];
  if (host) return `${host}/${path?.replace(/(?:\.git)?\/*$/, "")}`.toLowerCase();
  const origin = resolve(root, url.replace(/^file:\/\//i, "").replace(/\/\.git\/?$/, ""));
  return clones < MOST_CLONES && existsSync(origin) ? identityOf(realpathSync(origin), clones + 1) : slashed(origin);
}

function textOf(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}
