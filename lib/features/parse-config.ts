import type * as z from "zod";
import { configParser } from "../config/config-parser";
import { configParts, fieldsSchema, type Merged } from "./config";

/* eslint-disable @typescript-eslint/no-empty-object-type -- only an interface can be added to */
declare module "../model/config/config" {
  interface FeatureKeys extends z.output<z.ZodObject<Merged<"keys">>> {}
}
declare module "../model/config/settings" {
  interface FeatureSettings extends z.output<z.ZodObject<Merged<"settings">>> {}
}

export const { parseConfig, configData } = configParser(fieldsSchema, configParts);
