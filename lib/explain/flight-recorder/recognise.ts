const PICKLED = /^\x80[^]{1,10}\}[^]*(?:pg_config|collective_seq_id)/;
const AS_JSON =
  /^\s*\{\s*"(?:comm_lib_version|entries|nccl_comm_state|nccl_version|pg_config|version)"\s*:[^]*"(?:pg_config|collective_seq_id)"\s*:/;

/** Whether a file that begins like this is a dump of PyTorch's flight recorder. */
export function isDump(head: Buffer): boolean {
  const text = head.toString('latin1');
  return PICKLED.test(text) || AS_JSON.test(text);
}
