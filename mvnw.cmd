@echo off
rem Runs the Maven on the PATH if it is new enough, and otherwise downloads one from Apache's archive.
setlocal
cd /d "%~dp0"
set "MAVEN_COMMAND="
for /f "usebackq delims=" %%m in (`powershell -NoProfile -ExecutionPolicy Bypass -File .mvn\wrapper\find-maven.ps1`) do set "MAVEN_COMMAND=%%m"
if not defined MAVEN_COMMAND exit /b 1
call "%MAVEN_COMMAND%" %*
exit /b %ERRORLEVEL%
