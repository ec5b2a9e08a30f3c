import type { Draft, Preview } from "@/lib/features/reports/model/api";
import { useEffect, useRef, useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/use-action";

export type Subject = { task: string } | { draft: Draft };

export interface Asked {
  /** JSON text. */
  params: string;
  dueAt: string | undefined;
  timezone: string;
}

export interface Previewing {
  run(subject: Subject, asked: Asked): void;
  stop(): void;
  busy: boolean;
  error: Error | null;
  /** `of` is the JSON of its subject. */
  result: { preview: Preview; of: string; tookMs: number } | undefined;
}

/** A preview that is stopped, or left, has its query ended. */
export function usePreview(): Previewing {
  const [result, setResult] = useState<Previewing["result"]>();
  const running = useRef<AbortController>(null);
  const stop = (): void => running.current?.abort();
  useEffect(() => () => running.current?.abort(), []);

  async function ask(subject: Subject, { params, ...due }: Asked): Promise<void> {
    const { signal } = (running.current = new AbortController());
    const startedAt = performance.now();
    try {
      const parts = { body: { ...subject, ...due }, jsonFields: { params: params.trim() || "{}" }, signal };
      const preview = await api.post("/reports/preview", parts);
      setResult({ preview, of: JSON.stringify(subject), tookMs: performance.now() - startedAt });
    } catch (error) {
      setResult(undefined);
      if (!signal.aborted) throw error;
    }
  }
  return { ...useAction(ask, { quietErrors: true }), stop, result };
}
