/**
 * Listens to something that any number of jobs may share, such as the process, without making Node warn of a
 * leak. Returns the function that stops it.
 */
export function listen(
  emitter: NodeJS.EventEmitter,
  listeners: Record<string, (value: never) => void>,
): () => void {
  const entries = Object.entries(listeners) as [string, () => void][];
  const changeLimit = (by: number) => {
    // Zero means that there is no limit.
    if (emitter.getMaxListeners() > 0) emitter.setMaxListeners(Math.max(1, emitter.getMaxListeners() + by));
  };
  changeLimit(1);
  for (const [event, listener] of entries) emitter.on(event, listener);
  return () => {
    for (const [event, listener] of entries) emitter.off(event, listener);
    changeLimit(-1);
  };
}
