import * as z from "zod";
import { strictObject, textSchema } from "../../model/validate";
import { defineDestination, lineSchema, targetSchema } from "../model/declaration";

const pathSchema = lineSchema
  .min(1, "cannot be empty")
  .max(1000)
  .refine(
    (path) => !/^([/\\]|[a-z]:[/\\])/i.test(path) && !path.split(/[/\\]/).includes(".."),
    'must stay inside `deliveries.file.root`: no leading "/" and no ".."',
  );

const type = z.literal("file");

export const file = defineDestination({
  schema: strictObject({
    type,
    /**
     * For a file or S3: the path under `deliveries.file.root`, or the object's key. It may hold the same
     * placeholders as `subject`.
     */
    path: targetSchema(pathSchema),
  }),
  shown: z.object({ type, path: z.string() }),
  target: {
    name: "path",
    whenEmpty: "cannot be empty",
    label: "Path",
    placeholder: "sales/{date}-{filename}",
    hint: "Under the config's file root. It may hold {name}, {date}, {time}, {filename} and a row's {column}.",
  },
  options: {},
  icon: "file",
  config: {
    /** Where reports are written. File destinations need it. */
    file: strictObject({
      /** The folder, relative to the config's folder. */
      root: textSchema.min(1),
    }).optional(),
  },
  sender: () => import(/* webpackIgnore: true */ "./sender"),
});
