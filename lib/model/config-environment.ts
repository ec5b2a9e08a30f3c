import { nameSchema } from "./validate";

export const environmentSchema = nameSchema;
