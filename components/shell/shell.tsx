"use client";

import { useQueryClient } from "@tanstack/react-query";
import clsx from "clsx";
import { useEffect, type ReactNode } from "react";
import { outage } from "../api/connection";
import { keepFresh } from "../api/keep-fresh";
import { BulkTray } from "../bulk/bulk-tray";
import { useTitleCount } from "../findings/use-title-count";
import { useStore } from "../ui/store";
import { Header } from "./header";
import { Nav } from "./nav";
import { useShortcuts } from "./use-shortcuts";

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const client = useQueryClient();
  useEffect(() => keepFresh(client), [client]);
  useShortcuts();
  useTitleCount();
  const stale = useStore(outage) !== null;
  return (
    <>
      <a
        href="#main"
        className="fixed top-2 left-2 z-50 rounded-md bg-surface px-3 py-1.5 not-focus:-translate-y-20"
      >
        Skip to the content
      </a>
      <Header />
      <div data-stale={stale || undefined} className={clsx("lg:flex", stale && "*:grayscale")}>
        <div className="shrink-0 bg-surface max-lg:border-b lg:w-50 lg:border-r">
          <Nav />
        </div>
        <main
          id="main"
          className={clsx(
            "mx-auto w-full max-w-[110rem] min-w-0 p-3 pb-16 lg:px-5 lg:pt-4",
            stale && "opacity-70",
          )}
        >
          {children}
        </main>
      </div>
      <BulkTray />
    </>
  );
}
