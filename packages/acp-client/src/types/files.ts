/** Where the file bridge reads and writes, such as an editor's buffers. A missing file rejects with `ENOENT`. */
export interface FileAccess {
  read(path: string): Promise<string>;
  write(path: string, content: string): Promise<void>;
}
