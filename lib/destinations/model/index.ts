import * as z from "zod";
import { email } from "../email/model/email";
import { file } from "../file/model";
import { s3 } from "../s3/model/s3";
import { webhook } from "../webhook/model/webhook";
import type { Reach } from "./declaration";

/** Add to the end: an export's stamp depends on the order of the options. */
export const DESTINATIONS = [email, webhook, file, s3] as const;

export type AnyDeclaration = (typeof DESTINATIONS)[number];
type KeyOfAny<Union> = Union extends unknown ? keyof Union : never;
type Intersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (
  all: infer All,
) => void
  ? All
  : never;

const [first, ...others] = DESTINATIONS;

export const DESTINATION_TYPES = DESTINATIONS.map(({ schema }) => schema.shape.type.value);
const quoted = DESTINATION_TYPES.map((type) => `"${type}"`);

/** An absent `secret` keeps the stored one, since no reply shows it. Null removes it. */
export const destinationSchema = z.discriminatedUnion(
  "type",
  [first.schema, ...others.map(({ schema }) => schema)],
  { error: `expected a destination of type ${quoted.slice(0, -1).join(", ")} or ${quoted.at(-1)}` },
);
export type DestinationInput = z.output<typeof destinationSchema>;

export const shownDestinationSchema = z.discriminatedUnion("type", [
  first.shown,
  ...others.map(({ shown }) => shown),
]);
/** A destination as it is stored and shown: without its secret. */
export type Destination = z.output<typeof shownDestinationSchema>;

export const destinationsConfigShape: Intersection<AnyDeclaration["config"]> = Object.assign(
  {},
  ...DESTINATIONS.map(({ config }) => config),
);
export type DestinationSettings = z.output<z.ZodObject<typeof destinationsConfigShape>>;

export function declarationOf(type: Destination["type"]): AnyDeclaration {
  const found = DESTINATIONS[DESTINATION_TYPES.indexOf(type)];
  if (!found) throw new Error(`This release has no destination of type "${type}"`);
  return found;
}

export type DestinationOption = KeyOfAny<AnyDeclaration["options"]>;

export function optionsOf({ options }: AnyDeclaration): DestinationOption[] {
  return Object.keys(options) as DestinationOption[];
}

export const DESTINATION_OPTIONS = [...new Set(DESTINATIONS.flatMap(optionsOf))];

/** Whether a limit key is a type of destination, and not a place such as a host. */
export function isTypeKey(key: string | undefined): boolean {
  return DESTINATIONS.some(({ schema, limitKey }) => !limitKey && schema.shape.type.value === key);
}

export function isTargetField(field: unknown): boolean {
  return DESTINATIONS.some(({ target }) => target.name === field);
}

/** The URL, the addresses or the path, or "" for no destination. */
export function destinationTarget(destination: Destination | null | undefined): string {
  if (!destination) return "";
  const fields: Record<string, unknown> = destination;
  return [fields[declarationOf(destination.type).target.name]].flat().join(", ");
}

export function reachOf(destination: Destination | null | undefined): Reach[] {
  if (!destination) return [];
  const declaration: { reaches?(destination: Destination): Reach[] } = declarationOf(destination.type);
  return declaration.reaches?.(destination) ?? [];
}

/** A destination as a form or a CSV row holds it: its target as `to`, and "" for each option that it lacks. */
export function destinationTexts(
  destination: Destination | null | undefined,
): Record<DestinationOption | "to", string> {
  const fields: Record<string, unknown> = destination ?? {};
  const options = Object.fromEntries(
    DESTINATION_OPTIONS.map((option) => [option, [fields[option] ?? ""].flat().join(", ")]),
  );
  return { to: destinationTarget(destination), ...(options as Record<DestinationOption, string>) };
}
