import { resolve } from "node:path";
import { notConfigured } from "../delivery-error";
import type { Sender } from "../model/declaration";
import { fillPath } from "../placeholders";
import { writeFileUnder } from "./write-file";
import { unlessSuperseded } from "./written-files";

export function createSender(
  { file }: { file?: { root: string } },
  configFolder: string,
): Sender<{ path: string }> {
  return {
    sentTo: ({ path }, outgoing) => fillPath(path, outgoing),
    send({ path }, outgoing, { sql }) {
      if (!file) throw notConfigured("deliveries.file.root");
      const root = resolve(configFolder, file.root);
      const publish = unlessSuperseded(sql, outgoing);
      return writeFileUnder(root, fillPath(path, outgoing), outgoing.body, publish);
    },
  };
}
