"use client";

import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { NuqsAdapter } from "nuqs/adapters/next/app";
import { useState, type ReactNode } from "react";
import { RenderedForAnalyst } from "../api/session-store";
import { DialogHost, Toasts } from "../ui";

function createClient(): QueryClient {
  // `keepFresh` does the retrying. A browser that believes itself offline can still reach localhost.
  return new QueryClient({
    defaultOptions: { queries: { retry: false, networkMode: "always", refetchOnWindowFocus: false } },
  });
}

export function Providers({ analyst, children }: { analyst: boolean; children: ReactNode }): ReactNode {
  const [client] = useState(createClient);
  return (
    <NuqsAdapter>
      <QueryClientProvider client={client}>
        <RenderedForAnalyst value={analyst}>
          {children}
          <DialogHost />
        </RenderedForAnalyst>
        <Toasts />
      </QueryClientProvider>
    </NuqsAdapter>
  );
}
