"use client";

import { useQueryClient } from "@tanstack/react-query";
import clsx from "clsx";
import { useEffect, useRef, type MouseEvent, type ReactNode } from "react";
import { outage } from "../api/connection";
import { keepFresh } from "../api/keep-fresh";
import { useIsAnalyst } from "../api/session-store";
import { BulkTray } from "../bulk/bulk-tray";
import { toast, useStore } from "../ui";
import { EngineBanners } from "./engine-banners";
import { Header } from "./header";
import { Nav } from "./nav";
import { PgliteNotice } from "./pglite-notice";
import { useShortcuts } from "./use-shortcuts";
import { useTitle } from "./use-title";

/** Another page cannot load without the server, and the browser's error would take the last known figures away. */
function stayWhileLost(event: MouseEvent): void {
  if (outage.get()?.of !== "server" || !(event.target instanceof Element) || !event.target.closest("a[href]"))
    return;
  event.preventDefault();
  toast("That page cannot open until the console's server answers again.", "warn");
}

/** Whoever becomes an analyst starts afresh, since the open page and what it has read may no longer be theirs to see. */
function useReloadAsAnalyst(): void {
  const analyst = useIsAnalyst();
  const was = useRef(analyst);
  useEffect(() => {
    if (analyst && !was.current) location.reload();
    was.current = analyst;
  }, [analyst]);
}

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const client = useQueryClient();
  useEffect(() => keepFresh(client), [client]);
  useShortcuts();
  useTitle();
  useReloadAsAnalyst();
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
      <div
        onClickCapture={stayWhileLost}
        data-stale={stale || undefined}
        className={clsx("lg:flex", stale && "*:grayscale")}
      >
        <div className="shrink-0 bg-surface max-lg:sticky max-lg:top-12 max-lg:z-20 max-lg:border-b lg:w-50 lg:border-r">
          <Nav />
        </div>
        <main
          id="main"
          className={clsx(
            "mx-auto w-full max-w-[110rem] min-w-0 p-3 pb-16 lg:px-5 lg:pt-4",
            stale && "opacity-70",
          )}
        >
          <EngineBanners />
          <PgliteNotice />
          {children}
        </main>
      </div>
      <BulkTray />
    </>
  );
}
