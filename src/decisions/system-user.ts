import { userInfo } from "node:os";

/** Null in a container whose user has no name. */
export function systemUser(): string | null {
  try {
    return userInfo().username;
  } catch {
    return null;
  }
}
