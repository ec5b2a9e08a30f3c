import { resolve } from "node:path";
import { notConfigured } from "../delivery-error";
import { safeFilename } from "../filenames";
import type { Parcel, Sender } from "../model/declaration";
import { fillPlaceholders } from "../placeholders";
import { writeFileUnder } from "./write-file";
import { unlessSuperseded } from "./written-files";

/** A path that ends in "/" is a folder, where the report goes under its own name. */
function filePath({ path }: { path: string }, parcel: Parcel): string {
  return fillPlaceholders(path.replace(/\/$/, "/{filename}"), parcel, safeFilename);
}

export function createSender(
  { file }: { file?: { root: string } },
  configFolder: string,
): Sender<{ path: string }> {
  return {
    sentTo: filePath,
    send(destination, parcel, { sql }) {
      if (!file) throw notConfigured("deliveries.file.root");
      const root = resolve(configFolder, file.root);
      return writeFileUnder(
        root,
        filePath(destination, parcel),
        parcel.body,
        unlessSuperseded(sql, parcel.dueAt),
      );
    },
  };
}
