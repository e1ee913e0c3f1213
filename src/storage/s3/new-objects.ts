import { DeleteObjectCommand } from "@aws-sdk/client-s3";
import type { S3Access } from "../../core/access.js";
import { DeltaLineageError } from "../../core/errors.js";
import type { NewFiles } from "../new-files.js";
import { type RemoteFile, withRemoteFile } from "./remote-request.js";
import { replace } from "./remote-upload.js";

export function withNewObjects<Result>(
  location: string,
  access: S3Access,
  use: (files: NewFiles) => Promise<Result>,
): Promise<Result> {
  return withRemoteFile(location, access, (root) => {
    const fileOf = (name: string): RemoteFile => ({
      ...root,
      url: `${location}/${name}`,
      object: { ...root.object, Key: root.object.Key === "" ? name : `${root.object.Key}/${name}` },
    });
    let isChecked = false;
    return use({
      async create(name, source) {
        if ((await replace(fileOf(name), null, source)) === null) return false;
        if (isChecked) return true;
        isChecked = true;
        // Some servers accept a condition and ignore it. The same bytes again show that, and harm nothing.
        if ((await replace(fileOf(name), null, source)) === null) return true;
        throw new DeltaLineageError(
          "storage-failed",
          `The server of ${location} does not honor If-None-Match on writes, so one writer could undo another's commit.`,
          "Upgrade the server, or export to a disk.",
        );
      },
      async discard(name) {
        await root.client.send(new DeleteObjectCommand(fileOf(name).object)).catch(() => {});
      },
    });
  });
}
