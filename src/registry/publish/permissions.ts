import { chmodSync, chownSync, type Stats } from "node:fs";

/** As far as this user and this file system allow. Only root may give a file away, and only a member may set a group. */
export function copyPermissions(path: string, like: Stats, mode = like.mode): void {
  if (!succeeds(() => chownSync(path, like.uid, like.gid))) succeeds(() => chownSync(path, -1, like.gid));
  succeeds(() => chmodSync(path, mode & 0o7777));
}

function succeeds(change: () => void): boolean {
  try {
    change();
    return true;
  } catch {
    return false;
  }
}
