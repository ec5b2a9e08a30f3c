import { z } from "zod";
import { nameSchema } from "./validate";

export const redactionShape = {
  /** Keys of payloads and other users' data, at any depth and in any case, whose values no console shows. */
  redact: z
    .array(nameSchema.regex(/^[^*"\\\p{Control}]+$/u, 'expected the whole name of a key, such as "password"'))
    .max(100, "holds more than the limit of 100 keys")
    .default([]),
};
