import { useQueryClient, type QueryClient } from "@tanstack/react-query";
import { useRef, useState, type ReactNode } from "react";
import { messageOf } from "@/lib/model/errors";
import { markFields, unmarkFields } from "../ui/field-faults";
import { createStore } from "../ui/store";
import { toast } from "../ui/toast";

/** Counts the operator's actions whose effects have been fetched. */
export const actionsDone = createStore(0);

export async function showEffects(client: QueryClient): Promise<void> {
  // A long search is repeated too, but is not waited for.
  void client.invalidateQueries({ predicate: ({ meta }) => meta?.long === true });
  await client.invalidateQueries({ predicate: ({ meta }) => meta?.live === true && !meta.long });
  actionsDone.set(actionsDone.get() + 1);
}

interface ActionOptions<Reply> {
  /** The toast that follows. */
  success?: ReactNode | ((reply: Reply) => ReactNode);
  onSuccess?: (reply: Reply) => void;
  /** The caller shows `error` itself, in place of a toast. */
  quietErrors?: boolean;
}

export interface Action<Args extends unknown[]> {
  run: (...args: Args) => void;
  busy: boolean;
  error: Error | null;
}

export const DOUBLE_CLICK_MS = 500;

/**
 * Something that changes state. A double click runs it once, and every view is refetched after it. A refusal is put
 * in the labels of the fields on the screen.
 */
export function useAction<Args extends unknown[], Reply>(
  perform: (...args: Args) => Promise<Reply>,
  { success, onSuccess, quietErrors }: ActionOptions<Reply> = {},
): Action<Args> {
  const client = useQueryClient();
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error | null>(null);
  const blockedUntil = useRef(0);

  async function run(...args: Args): Promise<void> {
    const pressedAt = performance.now();
    if (pressedAt < blockedUntil.current) return;
    blockedUntil.current = Infinity;
    setBusy(true);
    setError(null);
    unmarkFields();
    try {
      const reply = await perform(...args);
      // A quick reply can arrive between the two clicks of a double click.
      blockedUntil.current = pressedAt + DOUBLE_CLICK_MS;
      if (success) toast(typeof success === "function" ? success(reply) : success);
      onSuccess?.(reply);
    } catch (thrown) {
      blockedUntil.current = 0;
      const failure = thrown instanceof Error ? thrown : new Error(messageOf(thrown));
      const message = markFields(messageOf(thrown));
      if (message !== messageOf(thrown)) failure.message = message;
      setError(failure);
      if (!quietErrors) toast(message, "bad");
    }
    setBusy(false);
    await showEffects(client);
  }

  return { run: (...args) => void run(...args), busy, error };
}
