import * as z from "zod";
import { unwritableCause } from "../../../db/faults";
import { pageOf, searchPageOf, pageQuerySchema } from "../../model/api/common";
import { LIMITS } from "../../model/limits";
import { route } from "../../server/route";
import { moveNow, requestFlush } from "./api/actions";
import { getEventSeries } from "./api/event-series";
import { listCollectors } from "./api/list-collectors";
import { listEvents } from "./api/list-events";
import { postEvents } from "./api/post-events";
import { getEventSettings, patchEventSettings } from "./api/settings";
import { getEventSummary } from "./api/summary";
import { consoleService } from "./console";
import {
  collectorSchema,
  eventBatchQuerySchema,
  eventBatchSchema,
  eventQuerySchema,
  eventReceiptSchema,
  eventSchema,
  eventSeriesQuerySchema,
  eventSeriesSchema,
  eventSettingsPatchSchema,
  eventSettingsViewSchema,
  eventSummarySchema,
  flushRequestSchema,
} from "./model/api";

export const routes = [
  route({
    method: "POST",
    path: "/events",
    summary: "Track events",
    role: "operator",
    audit: "event.track",
    query: eventBatchQuerySchema,
    body: eventBatchSchema,
    maxItems: LIMITS.batchEvents,
    reply: eventReceiptSchema,
    status: 202,
    otherStatuses: { 201: "With `wait`, the events are stored." },
    handle: postEvents,
  }),
  route({
    method: "GET",
    path: "/events",
    summary: "List tracked events",
    description: "The newest comes first.",
    role: "viewer",
    query: eventQuerySchema,
    reply: searchPageOf(eventSchema),
    handle: ({ sql, query }) => listEvents(sql, query),
  }),
  route({
    method: "GET",
    path: "/events/series",
    summary: "Count tracked events over time",
    role: "viewer",
    query: eventSeriesQuerySchema,
    reply: eventSeriesSchema,
    handle: ({ sql, query }) => getEventSeries(sql, query),
  }),
  route({
    method: "GET",
    path: "/events/settings",
    summary: "Read the collectors' settings",
    description: "It has the settings in force, and the longest delays that they allow, as `worstCase`.",
    role: "viewer",
    reply: eventSettingsViewSchema,
    handle: ({ sql }) => getEventSettings(sql),
  }),
  route({
    method: "PATCH",
    path: "/events/settings",
    summary: "Change the collectors' settings",
    description: "Null goes back to the config's value.",
    role: "operator",
    audit: "event.change-settings",
    body: eventSettingsPatchSchema,
    reply: eventSettingsViewSchema,
    handle: patchEventSettings,
  }),
  route({
    method: "POST",
    path: "/events/move",
    summary: "Move staged events into storage now",
    role: "operator",
    audit: "event.move",
    reply: z.object({ moved: z.number() }),
    handle: moveNow,
  }),
  route({
    method: "GET",
    path: "/collectors",
    summary: "List collectors with their buffers and flushes",
    description: "Each has its latest 50 flushes.",
    role: "viewer",
    query: pageQuerySchema,
    reply: pageOf(collectorSchema),
    async handle({ sql, query, context }) {
      // So that a caller sees the batch that it has just sent.
      const own = context.service(consoleService);
      await own.catchUp().catch((error: unknown) => {
        if (!unwritableCause(error)) throw error;
      });
      return listCollectors(sql, query);
    },
  }),
  route({
    method: "GET",
    path: "/collectors/summary",
    summary: "Read the totals of event tracking",
    description:
      "It has what is buffered and staged, the next move, and the measured delay beside the worst case.",
    role: "viewer",
    reply: eventSummarySchema,
    handle: ({ sql }) => getEventSummary(sql),
  }),
  route({
    method: "POST",
    path: "/collectors/flush",
    summary: "Flush the collectors' buffers now",
    description: "They flush within half a second.",
    role: "operator",
    audit: "event.flush",
    body: flushRequestSchema,
    reply: z.object({ asked: z.number() }),
    status: 202,
    handle: requestFlush,
  }),
];
