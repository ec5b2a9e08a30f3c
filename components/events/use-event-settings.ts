import type { UseQueryResult } from "@tanstack/react-query";
import type { EventSettingsView } from "@/lib/features/events/model/api";
import { useLive } from "../api/use-live";

export function useEventSettings(): UseQueryResult<EventSettingsView> {
  return useLive("/events/settings", { everyMs: 2000 });
}
