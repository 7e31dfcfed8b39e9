# A rival from R, for study.py.
fit <- function(X, y) {
  model <- MASS::lda(X, factor(y))
  function(new) predict(model, new)$posterior
}
