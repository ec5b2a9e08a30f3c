export type { Redactor } from "../../model/masking/redactor";
