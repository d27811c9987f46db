#!/bin/sh
cp recase.pl executable
