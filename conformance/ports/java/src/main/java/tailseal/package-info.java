/**
 * An envelope that states a message's length and SHA-256, so that a cut or a change is detected.
 * Start at {@link tailseal.Tailseal}.
 *
 * <p>The seal detects accidents, not forgery: whoever can change a message can seal it again.
 */
package tailseal;
