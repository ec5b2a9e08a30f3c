import { resolve } from "node:path";
import { notConfigured } from "../delivery-error";
import { safeFilename } from "../filenames";
import type { OutgoingReport, Sender } from "../model/declaration";
import { fillPlaceholders } from "../placeholders";
import { writeFileUnder } from "./write-file";
import { unlessSuperseded } from "./written-files";

/** A path that ends in "/" is a folder, where the report goes under its own name. */
function filePath({ path }: { path: string }, outgoing: OutgoingReport): string {
  return fillPlaceholders(path.replace(/\/$/, "/{filename}"), outgoing, safeFilename);
}

export function createSender(
  { file }: { file?: { root: string } },
  configFolder: string,
): Sender<{ path: string }> {
  return {
    sentTo: filePath,
    send(destination, outgoing, { sql }) {
      if (!file) throw notConfigured("deliveries.file.root");
      const root = resolve(configFolder, file.root);
      const publish = unlessSuperseded(sql, outgoing.dueAt);
      return writeFileUnder(root, filePath(destination, outgoing), outgoing.body, publish);
    },
  };
}
