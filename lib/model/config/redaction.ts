import * as z from "zod";
import { nameSchema } from "../validate";

const keysSchema = z
  .array(nameSchema.regex(/^[^*"\\\p{Control}]+$/u, 'expected the whole name of a key, such as "password"'))
  .max(100, "holds more than the limit of 100 keys")
  .default([]);

export const redactionShape = {
  /** Keys of users' data, at any depth and in any case, whose values no console shows. They add to the built-in names. */
  redact: keysSchema,
  /** Keys that are shown although they look like a secret's name. */
  reveal: keysSchema,
};
