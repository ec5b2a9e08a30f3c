import type { UseQueryResult } from "@tanstack/react-query";
import type {
  CollectorView,
  EventSeries,
  EventSettingsView,
  EventSummary,
  TrackedEvent,
} from "@/lib/features/events/model/api";
import type { Page } from "@/lib/model/api/common";
import { useLive, type LiveOptions } from "../api/use-live";
import { useSearch } from "../api/use-search";

export function useEvents(filter: NonNullable<LiveOptions["query"]>): UseQueryResult<Page<TrackedEvent>> {
  // A search reads far more than it shows.
  return useSearch("/events", { limit: 50, ...filter, preview: true }, filter.q ? 2000 : 0);
}

export function useEventSeries(range: string, name: string | undefined): UseQueryResult<EventSeries> {
  return useLive("/events/series", { query: { range, name }, everyMs: 2000 });
}

export function useEventSettings(): UseQueryResult<EventSettingsView> {
  return useLive("/events/settings", { everyMs: 2000 });
}

export function useCollectors(): UseQueryResult<Page<CollectorView>> {
  return useLive("/collectors");
}

export function useEventSummary(): UseQueryResult<EventSummary> {
  return useLive("/collectors/summary");
}
