import type { NodePart } from "../../engine/node/node-part";
import { publishCalendars } from "./publish-calendars";

export const node: NodePart = {
  publish: (sql, { calendars }) => publishCalendars(sql, calendars),
  declares: ({ calendars }) => ({ calendars: calendars.map(({ name }) => name) }),
};
