# Load a user's script from the files that Python sends, and then fit and predict on request.

packages <- read_texts()
answer(versions_of(packages), write_texts)

paths <- file.path(tempdir(), "script", read_texts())  # The script's own comes first.
for (path in paths) {
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  writeBin(read_bytes(), path)
}
aliases <- read_texts()
targets <- file.path(tempdir(), "script", read_texts())
setwd(dirname(paths[1]))
locate <- function(given) if (given %in% aliases) targets[match(given, aliases)] else given
answer(run_script(paths[1], locate))

rules <- new.env()  # The fitted rules, by their numbers.

plain_names <- character()  # Of the columns of the latest matrix.

# A matrix, or with a `layout` a data frame. That lists what each column is, under its name.
read_inputs <- function(rows, layout) {
  X <- read_numbers()
  width <- length(X) / rows
  dim(X) <- c(rows, width)
  if (!nzchar(layout)) {
    if (length(plain_names) != width) plain_names <<- paste0("x", seq_len(width))
    dimnames(X) <- list(NULL, plain_names)
    return(X)
  }
  X[is.nan(X)] <- NA
  kinds <- eval(str2lang(layout))
  columns <- lapply(seq_along(kinds), function(index) {
    kind <- kinds[[index]]
    column <- X[, index]
    if (kind$type == "logical") return(as.logical(column))
    if (kind$type == "number") return(column)
    levels <- as.character(kind$levels)
    factor(column, seq_along(levels) - 1, levels, ordered = kind$type == "ordered")
  })
  names(columns) <- names(kinds)
  list2DF(columns)
}

fit_rule <- function(X, y, settings) {
  call <- as.call(c(quote(fit), quote(X), quote(y), eval(str2lang(settings))))
  rule <- eval(call, list(X = X, y = y), globalenv())
  if (!is.function(rule)) {
    stop("`fit` must return a function of new X, not ", class(rule)[1], call. = FALSE)
  }
  rule
}

# The predictions as numbers. A factor counts by the names of its levels, never by its codes.
predict_rule <- function(rule, X) {
  predicted <- rule(X)
  if (is.data.frame(predicted)) predicted <- as.matrix(predicted)
  if (!is.atomic(predicted) || is.null(predicted) || is.complex(predicted)) {
    parts <- if (is.list(predicted)) paste0(" (", toString(names(predicted)), ")")
    stop(
      "the rule must return a vector, a factor or a matrix, not ", class(predicted)[1], parts,
      call. = FALSE
    )
  }
  values <- predicted
  if (is.factor(predicted)) values <- from_names(levels(predicted))[predicted]
  if (is.character(predicted)) values <- from_names(predicted)
  list(
    type = if (is.double(predicted)) "double" else "whole",
    columns = if (is.matrix(predicted)) colnames(predicted),
    shape = if (is.null(dim(predicted))) length(predicted) else dim(predicted),
    values = as.double(values)
  )
}

from_names <- function(names) {
  if (identical(names, c("0", "1"))) return(c(0, 1))  # The usual levels need no reading.
  numbers <- suppressWarnings(as.numeric(names))
  numbers[names %in% "FALSE"] <- 0
  numbers[names %in% "TRUE"] <- 1
  unknown <- names[is.na(numbers) & !is.na(names)]
  if (length(unknown) > 0) {
    stop("the rule predicted '", unknown[1], "', but classes are numbered from 0", call. = FALSE)
  }
  numbers
}

send_predictions <- function(predicted) {
  write_texts(c(predicted$type, predicted$columns))
  write_numbers(predicted$shape)
  write_numbers(predicted$values)
}

repeat {
  texts <- read_texts()  # The task, the rule, the layout, the settings, then rules to forget.
  numbers <- read_numbers()  # The seed, the number of rows, and then y.
  X <- read_inputs(numbers[2], texts[3])
  y <- numbers[-(1:2)]
  if (length(texts) > 4) rm(list = texts[-(1:4)], envir = rules)
  set.seed(numbers[1])
  if (texts[1] == "predict") {
    answer(predict_rule(rules[[texts[2]]], X), send_predictions)
  } else {
    if (texts[1] == "classification") y <- as.integer(y)
    answer(rules[[texts[2]]] <- fit_rule(X, y, texts[4]))
  }
}
