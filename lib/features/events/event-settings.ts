import type { Queryable } from "../../../db/connection";
import type { Override } from "../../config/overrides";
import { eventSettingsSchema, type EventSettings } from "./model/config";

/** Where the override table keeps operators' changes to the `events` settings. */
export const EVENTS_OVERRIDE = { kind: "engine", name: "events" } as const;

export const DEFAULT_EVENT_SETTINGS = eventSettingsSchema.parse({});

export function eventOverrides(overrides: readonly Override[]): Override[] {
  return overrides.filter(({ kind, name }) => kind === EVENTS_OVERRIDE.kind && name === EVENTS_OVERRIDE.name);
}

/** The settings in force. */
export function withOverrides(
  configured: EventSettings | undefined,
  overrides: readonly Override[],
): EventSettings {
  const changes = eventOverrides(overrides).map(({ setting, value }) => [setting, value]);
  return { ...(configured ?? DEFAULT_EVENT_SETTINGS), ...Object.fromEntries(changes) };
}

/** For a process that has no config of its own. Plain SQL, since the library must stay quick to load. */
export async function readEventSettings(sql: Queryable): Promise<EventSettings> {
  const [{ configured, changed }] = await sql<[Record<string, Partial<EventSettings> | null>]>`
    select (select settings -> 'events' from signalbox.catalogue where kind = 'engine') as configured,
      (select jsonb_object_agg(setting, value) from signalbox.override
       where kind = ${EVENTS_OVERRIDE.kind} and name = ${EVENTS_OVERRIDE.name}) as changed`;
  return { ...DEFAULT_EVENT_SETTINGS, ...configured, ...changed };
}
