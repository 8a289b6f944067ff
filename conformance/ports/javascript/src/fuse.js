/**
 * Remembers the first failure of an object that takes input chunk by chunk, and throws it again at
 * every later call. After a lost chunk, a reader must not give a verdict and a writer must not
 * finish its stream, even for a caller that swallowed the error.
 */
export class Fuse {
  /** @type {{error: unknown} | undefined} */
  #failure;

  /**
   * @template Result
   * @param {() => Result} action
   * @returns {Result}
   */
  run(action) {
    if (this.#failure) throw this.#failure.error;
    try {
      return action();
    } catch (error) {
      this.#failure = { error };
      throw error;
    }
  }
}
