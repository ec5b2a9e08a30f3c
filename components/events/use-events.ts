import type { UseQueryResult } from "@tanstack/react-query";
import type {
  CollectorView,
  EventSeries,
  EventSettingsView,
  EventSummary,
  TrackedEvent,
} from "@/lib/features/events/model/api";
import type { Page } from "@/lib/model/api/common";
import type { QueryAt } from "../api/client";
import { useLive } from "../api/use-live";
import { useSearch } from "../api/use-search";

export function useEvents(filter: QueryAt<"/events">): UseQueryResult<Page<TrackedEvent>> {
  // A search reads far more than it shows.
  return useSearch("/events", { ...filter, limit: 50, preview: true }, filter.q ? 2000 : 0);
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
