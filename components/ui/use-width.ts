import { useCallback, useState, type RefCallback } from "react";

/** A ref for an element, and that element's width in pixels, which is known before its first paint. */
export function useWidth(): [RefCallback<HTMLElement>, number] {
  const [width, setWidth] = useState(Infinity);
  const measure = useCallback((element: HTMLElement) => {
    const read = (): void => setWidth(Math.floor(element.getBoundingClientRect().width));
    read();
    const observer = new ResizeObserver(read);
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [measure, width];
}
