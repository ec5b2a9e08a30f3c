import * as z from "zod";
import { strictObject } from "../../../model/validate";
import { defineDestination, targetSchema } from "../../model/declaration";
import { bucketSchema, pathSchema, settingsSchema } from "./settings";

const type = z.literal("s3");

export const s3 = defineDestination({
  schema: strictObject({
    type,
    /** For S3: one of `deliveries.s3.buckets`. */
    bucket: bucketSchema,
    path: targetSchema(pathSchema),
  }),
  shown: z.object({ type, bucket: z.string(), path: z.string() }),
  target: {
    name: "path",
    whenEmpty: "cannot be empty",
    label: "Path",
    placeholder: "sales/{date}/{filename}",
    hint: "The object's key. It may hold {name}, {date}, {time}, {filename} and a row's {column}.",
  },
  options: { bucket: { label: "Bucket", hint: "One of deliveries.s3.buckets in the config." } },
  icon: "file",
  reaches: ({ bucket }) => [{ field: "bucket", kind: "bucket", name: bucket }],
  config: {
    /** The object store. S3 destinations need it. */
    s3: settingsSchema.optional(),
  },
  sender: () => import(/* webpackIgnore: true */ "../sender"),
});
