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

rules <- list()  # The fitted rules. The place of one that is forgotten is used again.
settings <- "list()"  # The code for those of `fit`, as last sent.
kinds <- NULL  # What each column is, under its name, if the inputs are a data frame.

plain_names <- character()  # Of the columns of the latest matrix.

# A matrix, or a data frame.
read_inputs <- function(rows, width) {
  X <- readBin(input, "double", rows * width)
  dim(X) <- c(rows, width)
  if (is.null(kinds)) {
    if (length(plain_names) != width) plain_names <<- paste0("x", seq_len(width))
    dimnames(X) <- list(NULL, plain_names)
    return(X)
  }
  X[is.nan(X)] <- NA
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

fit_rule <- function(X, y) {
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
  if (is.list(predicted) && is.data.frame(predicted)) predicted <- as.matrix(predicted)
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
  shape <- if (is.null(dim(predicted))) length(predicted) else dim(predicted)
  columns <- if (is.matrix(predicted)) colnames(predicted)
  is_whole <- !is.double(predicted)
  description <- c(is_whole, length(columns), length(shape), shape)
  list(numbers = c(description, as.double(values), use.names = FALSE), columns = columns)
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
  write_numbers(predicted$numbers)
  if (length(predicted$columns) > 0) write_texts(predicted$columns)
}

# Each read costs as much as a line of a quick fit, so a request has one header for all its sizes.
# `Session._request` writes it.
serve_request <- function() {
  header <- readBin(input, "double", 8)
  if (length(header) == 0) quit(save = "no")  # Python has gone.
  task <- c("classification", "regression", "predict")[header[1]]
  place <- header[2]
  seed <- header[3]
  rows <- header[4]
  width <- header[5]
  labels <- header[6]
  forgotten <- header[7]
  has_texts <- header[8] == 1

  if (has_texts) {
    texts <- read_texts()
    kinds <<- eval(str2lang(texts[1]))
    settings <<- texts[2]
  }
  if (labels + forgotten > 0) {
    numbers <- readBin(input, "double", labels + forgotten)
    y <- numbers[seq_len(labels)]
    rules[numbers[labels + seq_len(forgotten)]] <<- list(NULL)
  }
  X <- read_inputs(rows, width)
  set.seed(seed)
  if (task == "predict") {
    answer(predict_rule(rules[[place]], X), send_predictions)
  } else {
    if (task == "classification") y <- as.integer(y)
    answer(fit_rule(X, y), function(rule) rules[[place]] <<- rule)
  }
}

repeat serve_request()
