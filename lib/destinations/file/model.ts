import * as z from "zod";
import { strictObject, textSchema } from "../../model/validate";
import { defineDestination, lineSchema } from "../model/declaration";

const pathSchema = lineSchema
  .min(1, "cannot be empty")
  .max(1000)
  .refine(
    (path) => !/^([/\\]|[a-z]:[/\\])/i.test(path) && !path.split(/[/\\]/).includes(".."),
    'must stay inside `deliveries.file.root`: no leading "/" and no ".."',
  );

const type = z.literal("file");

export const file = defineDestination({
  schema: strictObject({ type, path: pathSchema }),
  shown: z.object({ type, path: z.string() }),
  target: {
    name: "path",
    label: "Path",
    placeholder: "sales/{date}-{filename}",
    hint: "Under the config's file root. It may hold {name}, {date}, {time}, {filename} and a row's {column}.",
  },
  options: {},
  icon: "file",
  config: {
    /** `root` is relative to the config's folder. */
    file: strictObject({ root: textSchema.min(1) }).optional(),
  },
  sender: () => import(/* webpackIgnore: true */ "./sender"),
});
