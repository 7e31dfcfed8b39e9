# The program of an R process: Rscript main.R FOLDER TASK INPUT OUTPUT.
# FOLDER holds this file, TASK is inspect or serve, and the others are descriptors of pipes.
# The user's script gets the global environment, and cannot see or mask what is defined here.
local(envir = new.env(parent = baseenv()), {
  arguments <- commandArgs(trailingOnly = TRUE)
  input <- file(file.path("/dev/fd", arguments[3]), "rb", raw = TRUE)
  output <- file(file.path("/dev/fd", arguments[4]), "wb", raw = TRUE)

  # Everything travels as a count of bytes and then those bytes.
  read_size <- function() {
    size <- readBin(input, "double")
    if (length(size) == 0) quit(save = "no")  # Python has gone.
    size
  }
  read_bytes <- function() readBin(input, "raw", read_size())
  read_numbers <- function() readBin(input, "double", read_size() / 8)
  read_texts <- function() {
    bytes <- read_bytes()
    texts <- readBin(bytes, "character", sum(bytes == 0))
    Encoding(texts) <- "UTF-8"
    texts
  }
  write_numbers <- function(numbers) writeBin(c(8 * length(numbers), numbers), output)
  write_texts <- function(texts) {
    bytes <- writeBin(enc2utf8(as.character(texts)), raw())
    writeBin(as.double(length(bytes)), output)
    writeBin(bytes, output)
  }

  # Do some work, and send its error and its warnings. Then, if it had no error, send its value.
  answer <- function(work, send = identity) {
    problem <- character()
    warned <- character()
    calls <- character()
    value <- tryCatch(
      withCallingHandlers(
        work,
        warning = function(condition) {
          warned <<- union(warned, conditionMessage(condition))
          tryInvokeRestart("muffleWarning")
        },
        error = function(condition) calls <<- users_calls(sys.calls())
      ),
      error = function(condition) problem <<- c(error_text(condition), calls)
    )
    if (length(problem) + length(warned) == 0) {
      writeBin(c(0, 0), output)  # The same two empty parts, in one call.
    } else {
      write_texts(problem)
      write_texts(warned)
    }
    if (length(problem) == 0) send(value)
    flush(output)
  }

  one_line <- function(call) substr(deparse(call, nlines = 1), 1, 100)

  error_text <- function(condition) {
    call <- conditionCall(condition)
    place <- if (is.null(call)) "Error" else paste("Error in", one_line(call))
    paste0(place, ": ", paste(conditionMessage(condition), collapse = " "))
  }

  # The calls from the user's `fit` or rule inwards, without those that handle the error.
  users_calls <- function(calls) {
    lines <- vapply(calls, one_line, "")
    inside <- cumsum(grepl("^(fit|rule)\\(", lines)) > 0
    handling <- cumsum(grepl("^(\\.handleSimpleError|\\(function \\(condition)", lines)) > 0
    utils::head(lines[inside & !handling], 30)
  }

  # Run the user's script. `locate` turns the path of each file that it sources into the one to read.
  run_script <- function(path, locate) {
    locating <- function(original) {
      function(file, ...) {
        call <- match.call(original, sys.call(), envir = parent.frame())
        call[[1]] <- original
        if (!missing(file)) call$file <- if (is.character(file)) locate(file) else file
        eval(call, parent.frame())
      }
    }
    stand_ins <- list(source = locating(source), sys.source = locating(sys.source))
    attach(stand_ins, name = "polygon", warn.conflicts = FALSE)
    set.seed(0)  # So that what the script draws as it loads is the same in every process.
    for (statement in parse(path, keep.source = FALSE)) eval(statement, globalenv())
  }

  # The versions of R and of these packages, with "" for one that is not installed.
  versions_of <- function(packages) {
    version_of <- function(package) {
      if (!nzchar(system.file(package = package))) return("")
      utils::packageDescription(package, fields = "Version")
    }
    c(as.character(getRversion()), vapply(packages, version_of, ""))
  }

  sys.source(file.path(arguments[1], paste0(arguments[2], ".R")), environment())
})
